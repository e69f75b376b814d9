"""The default learner: weigh, score, calibrate. Knows nothing of mail or storage."""
