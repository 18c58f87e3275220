"""Which input an export shows, and how it was moved, resized or changed in tone."""
