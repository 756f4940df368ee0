import hashlib

from sqlite_utils import Database, Migrations

from app.core.restore_rules import Table

migrations = Migrations("accounts")

TABLES = {
    "users": Table("name", as_now="email role password_hash active oidc_identity link_hash link_expires_at"),
    "sign_ins": Table("user_id", as_now="token_hash"),
}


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


@migrations()
def create_sign_ins(db: Database) -> None:
    """Each browser gets a token of its own. A cookie with the user's old one stays signed in."""
    db.conn.create_function("sha256", 1, lambda token: hashlib.sha256(str(token).encode()).hexdigest())
    db.executescript("""
        CREATE TABLE sign_ins (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
            -- Of what the session cookie holds.
            token_hash TEXT NOT NULL UNIQUE
        );
        CREATE INDEX sign_ins_by_user ON sign_ins (user_id);
        INSERT INTO sign_ins (id, user_id, token_hash) SELECT id, id, sha256(session_token) FROM users;

        -- SQLite cannot drop a unique column.
        CREATE TABLE new_users (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            email TEXT NOT NULL UNIQUE COLLATE NOCASE,
            name TEXT NOT NULL,
            role TEXT NOT NULL CHECK (role IN ('administrator', 'lecturer', 'analyst')),
            password_hash TEXT,
            active INTEGER NOT NULL DEFAULT 1,
            -- The OpenID provider's issuer and subject, from the first sign-in there.
            oidc_identity TEXT UNIQUE,
            -- Of the one-time link with which the user chooses a password.
            link_hash TEXT UNIQUE,
            link_expires_at INTEGER
        );
        INSERT INTO sqlite_sequence SELECT 'new_users', seq FROM sqlite_sequence WHERE name = 'users';
        INSERT INTO new_users SELECT id, email, name, role, password_hash, active, oidc_identity, link_hash,
            link_expires_at FROM users;
        DROP TABLE users;
        ALTER TABLE new_users RENAME TO users;
    """)
