"""The classic methods, `NaiveBayes` and tables, with arithmetic that a student can check."""
