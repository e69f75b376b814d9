"""The folder learner: which of many folders a message belongs in. Knows nothing of mail or storage."""
