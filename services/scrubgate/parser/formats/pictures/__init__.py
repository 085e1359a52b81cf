"""Pictures inside documents: how they are handed to the media service, and put back."""
