"""An authorisation server, made of Authlib: another library than the one that hamwise signs in with."""

import time
from types import SimpleNamespace

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import rfc6749, rfc7636, rfc8628
from flask import request

PUBLIC_CLIENT, DESKTOP_CLIENT, CLIENT_SECRET = "public-client", "desktop-client", "hush-hush"
_WAYS = ["none", "client_secret_post"]
_ENDPOINTS = {"token": "token", "device_authorization": "device", "authorization": "authorise"}


class Client(rfc6749.ClientMixin):
    def __init__(self, name):
        self.client_id = name

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, uri):
        return uri.startswith(("http://127.0.0.1:", "http://localhost:"))

    def check_client_secret(self, secret):
        return secret == CLIENT_SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == ("none" if self.client_id == PUBLIC_CLIENT else "client_secret_post")

    def check_response_type(self, kind):
        return kind == "code"

    def check_grant_type(self, kind):
        return True


class Record(SimpleNamespace):
    """A code or a token."""

    def get_scope(self):
        return self.scope

    def get_redirect_uri(self):
        return self.redirect_uri

    def check_client(self, client):
        return client.client_id == self.client_id


class Authority:
    """Each refresh token works once, as at the strictest servers. Dovecot asks it about each access token."""

    def __init__(self, app):
        self.access, self.refresh, self.codes, self.devices, self.decisions = {}, {}, {}, {}, {}
        self.away, self.polls = False, 0
        self.denials = {}  # Microsoft's words, by the kind of grant that it refuses
        app.config["OAUTH2_REFRESH_TOKEN_GENERATOR"] = True
        clients = {name: Client(name) for name in (PUBLIC_CLIENT, DESKTOP_CLIENT)}
        server = AuthorizationServer(app, clients.get, self._save)
        self._register(server)

        @app.post("/token")
        def token():
            if words := self.denials.get(request.form["grant_type"].rpartition(":")[2]):
                return {"error": "invalid_grant", "error_description": words}, 400
            return ("<h1>Back soon</h1>", 503) if self.away else server.create_token_response()

        @app.post("/device")
        def device():
            return server.create_endpoint_response("device_authorization")

        @app.get("/authorise")
        def authorise():
            user = None if "refuse" in request.args else request.args["login_hint"]
            return server.create_authorization_response(grant=server.get_consent_grant(end_user=user), grant_user=user)

        @app.get("/.well-known/openid-configuration")
        def description():
            return {f"{name}_endpoint": request.host_url + path for name, path in _ENDPOINTS.items()}

        @app.get("/token-info")
        def token_info():
            user = self.access.get(request.args["token"])
            return {"email": user} if user else ({"error": "invalid_token"}, 401)

    def grant_of(self, user):
        [record] = [record for record in self.refresh.values() if record.user == user]
        return record

    def revoke(self, user):
        del self.refresh[self.grant_of(user).token]
        self.access.clear()

    def _save(self, token, asked):
        self.access[token["access_token"]] = asked.user
        details = {"user": asked.user, "scope": token["scope"], "client_id": asked.client.client_id}
        self.refresh[token["refresh_token"]] = Record(token=token["refresh_token"], **details)
        token["scope"] = token["scope"].removesuffix(" offline_access")  # an answer need not repeat what was asked

    def _register(self, server):
        authority = self

        class Codes(rfc6749.AuthorizationCodeGrant):
            TOKEN_ENDPOINT_AUTH_METHODS = _WAYS

            def save_authorization_code(self, code, asked):
                authority.codes[code] = Record(**asked.payload.data, code=code, user=asked.user)

            def query_authorization_code(self, code, client):
                return authority.codes.get(code)

            def delete_authorization_code(self, record):
                del authority.codes[record.code]

            def authenticate_user(self, record):
                return record.user

        class Refreshes(rfc6749.RefreshTokenGrant):
            TOKEN_ENDPOINT_AUTH_METHODS = _WAYS
            INCLUDE_NEW_REFRESH_TOKEN = True

            def authenticate_refresh_token(self, token):
                return authority.refresh.get(token)

            def authenticate_user(self, record):
                return record.user

            def revoke_old_credential(self, record):
                del authority.refresh[record.token]

        class Offers(rfc8628.DeviceAuthorizationEndpoint):
            INTERVAL = 0

            def get_verification_uri(self):
                return request.host_url + "activate"

            def save_device_credential(self, client_id, scope, data):
                details = data | {"client_id": client_id, "scope": scope, "expires_at": time.time() + 600}
                authority.devices[data["device_code"]] = rfc8628.DeviceCredentialDict(details)

        class Devices(rfc8628.DeviceCodeGrant):
            def query_device_credential(self, code):
                authority.polls += 1
                return authority.devices.get(code)

            def query_user_grant(self, code):
                return authority.decisions.get(code)

            def should_slow_down(self, *_):
                return False

        server.register_grant(Codes, [rfc7636.CodeChallenge()])
        server.register_grant(Refreshes)
        server.register_grant(Devices)
        server.register_endpoint(Offers)
