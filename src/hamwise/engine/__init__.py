"""What `Filter` and the fronts are built on: it joins mail reading, the classifiers, the senders and the store."""
