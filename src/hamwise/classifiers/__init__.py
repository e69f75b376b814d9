"""The mathematics: from lessons' tokens to scores. It knows nothing of mail or of stores."""
