"""The milter protocol of Postfix and Sendmail."""
