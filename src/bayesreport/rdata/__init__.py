"""R's own files, read without R."""
