# docker compose run --rm hamwise setup you@example.org --no-service
# docker compose up -d
# docker compose run --rm --service-ports review
name: hamwise

x-common: &common
  build:
    context: .
    dockerfile: Containerfile
  volumes: [data:/data]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  hamwise:
    <<: *common
    restart: unless-stopped

  review:
    <<: *common
    profiles: [review]
    command: [review, --listen, "0.0.0.0:8025", --no-browser]
    ports: ["127.0.0.1:8025:8025"]  # for this machine alone; from another, use an SSH tunnel
    logging:
      driver: none  # the link that it prints is a secret

volumes:
  data:
