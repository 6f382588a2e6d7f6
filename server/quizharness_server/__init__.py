"""The bundled model server: an HTTP layer over an engine that shares prompt prefixes."""
