"""Words, links and header fields, in the spelling that tokens are made from."""
