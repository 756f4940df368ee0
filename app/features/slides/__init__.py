"""The lecturer's slides beside the captions."""
