"""The catalogue of models, their download and conversion, and the choice of device."""
