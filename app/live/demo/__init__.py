"""The bundled lecture of `audimax serve --demo`."""
