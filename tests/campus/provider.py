"""An OpenID provider on loopback: pyop, which shares no code with the client under test."""

import threading

from Cryptodome.PublicKey import RSA
from flask import Flask, redirect, request
from jwkest.jwk import RSAKey
from pyop.authz_state import AuthorizationState
from pyop.exceptions import InvalidClientAuthentication, OAuthError
from pyop.provider import Provider
from pyop.subject_identifier import HashBasedSubjectIdentifierFactory
from pyop.userinfo import Userinfo
from werkzeug.serving import make_server


class CampusProvider:
    """`people` holds the claims of each account. Its form asks for the account and no password."""

    def __init__(self, callback):
        app, self.people = Flask("provider"), {}
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        issuer = f"http://127.0.0.1:{self.server.server_port}"
        self.settings = {"oidc_issuer": issuer, "oidc_client_secret": "the secret"}
        endpoints = {
            f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")
        }
        about = {"issuer": "https://localhost", "jwks_uri": f"{issuer}/jwks", **endpoints}
        self.client = {"client_secret": "the secret", "redirect_uris": [callback], "response_types": ["code"]}
        provider = Provider(
            RSAKey(key=RSA.generate(2048), alg="RS256", use="sig", kid="1"),
            about
            | {"scopes_supported": ["openid", "email", "profile"], "subject_types_supported": ["public"]},
            AuthorizationState(HashBasedSubjectIdentifierFactory("salt")),
            {"audimax": self.client},
            Userinfo(self.people),
            extra_scopes={"campus": ["affiliation"]},
        )
        provider.configuration_information["issuer"] = issuer  # the test has no certificate

        @app.get("/.well-known/openid-configuration")
        def configuration():
            return provider.provider_configuration.to_dict()

        @app.get("/jwks")
        def keys():
            return provider.jwks

        @app.route("/authorization", methods=["GET", "POST"])
        def authorization():
            asked = provider.parse_authentication_request(request.query_string.decode())
            if request.method == "GET":
                return "<form method=post><input name=account><button>Sign in</button></form>"
            if request.form["account"] not in self.people:
                return redirect(f"{asked['redirect_uri']}?error=access_denied&state={asked['state']}")
            return redirect(provider.authorize(asked, request.form["account"]).request(asked["redirect_uri"]))

        @app.post("/token")
        def token():
            try:
                return provider.handle_token_request(
                    request.get_data(as_text=True), request.headers
                ).to_dict()
            except InvalidClientAuthentication:
                return {"error": "invalid_client"}, 401
            except OAuthError as error:
                return {"error": error.oauth_error}, 400

        @app.get("/userinfo")
        def userinfo():
            return provider.handle_userinfo_request("", request.headers).to_dict()

        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
