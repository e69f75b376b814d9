"""The daemon: spamd and milter fronts on one Filter. Only `listening` and `worker` touch sockets."""
