"""From lessons to a current model: replay, catching up and ageing."""
