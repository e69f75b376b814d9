"""The daemon: spamd, milter and HTTP fronts on one Filter. Only `net` touches sockets."""
