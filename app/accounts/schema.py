from sqlite_utils import Database, Migrations

migrations = Migrations("accounts")


@migrations()
def create_users(db: Database) -> None:
    db.executescript("""
        CREATE TABLE users (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            email TEXT NOT NULL UNIQUE COLLATE NOCASE,
            name TEXT NOT NULL,
            role TEXT NOT NULL CHECK (role IN ('administrator', 'lecturer', 'analyst')),
            password_hash TEXT,
            -- What the session cookie holds. A new one signs the user out everywhere.
            session_token TEXT NOT NULL UNIQUE,
            active INTEGER NOT NULL DEFAULT 1,
            -- The OpenID provider's issuer and subject, from the first sign-in there.
            oidc_identity TEXT UNIQUE,
            -- Of the one-time link with which the user chooses a password.
            link_hash TEXT UNIQUE,
            link_expires_at INTEGER
        );
    """)
