"""Sample spaces with known shape, coordinates or posterior."""
