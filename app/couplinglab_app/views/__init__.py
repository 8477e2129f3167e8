"""The tabs beside the lab. A module here registers its view, and imports no UI package."""
