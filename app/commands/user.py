"""`audimax user`: local accounts. Changes reach a running server at once."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.commands import data_option
from engine.errors import AudimaxError

if TYPE_CHECKING:
    from sqlite_utils import Database

    from app.campus.accounts.users import Role, User

ROLES = click.Choice(["lecturer", "analyst", "administrator"], case_sensitive=False)

password_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


@click.group()
def user() -> None:
    """Add, list and change the accounts of lecturers and staff."""


@user.command()
@click.argument("email")
@click.option("--name", help="By default the address.")
@click.option("--role", type=ROLES, default="lecturer", show_default=True)
@password_option
@data_option
def add(email: str, name: str | None, role: "Role", password_stdin: bool, data: Path | None) -> None:
    """Create an account, and print a one-time link with which its owner chooses a password."""
    from app.campus.accounts import users

    password_hash = _read_password() if password_stdin else None
    with _database(data, creating=True) as db:
        created = users.create_user(db, email, name or email, role, password_hash)
        if not password_hash:
            _print_link(db, created)


@user.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@data_option
def list_users(as_json: bool, data: Path | None) -> None:
    """Every account: address, role, state and name."""
    with _database(data) as db:
        rows = list(db.query("SELECT email, name, role, active FROM users ORDER BY email"))
    if as_json:
        click.echo(json.dumps([row | {"active": bool(row["active"])} for row in rows], ensure_ascii=False))
        return
    for row in rows:
        click.echo(
            f"{row['email']}\t{row['role']}\t{'active' if row['active'] else 'disabled'}\t{row['name']}"
        )


@user.command()
@click.argument("email")
@password_option
@data_option
def password(email: str, password_stdin: bool, data: Path | None) -> None:
    """Print a one-time link for a new password, or set one, which signs the user out everywhere."""
    from app.campus.accounts import users

    with _database(data) as db:
        if password_stdin:
            users.set_password(db, _find(db, email), _read_password())
        else:
            _print_link(db, _find(db, email))


@user.command()
@click.argument("email")
@click.argument("role", type=ROLES)
@data_option
def role(email: str, role: "Role", data: Path | None) -> None:
    """Change an account's role."""
    from app.campus.accounts import users

    with _database(data) as db:
        account = _find(db, email)
        users.change_user(db, account, account.email, account.name, role)


@user.command()
@click.argument("email")
@data_option
def disable(email: str, data: Path | None) -> None:
    """Sign a user out and keep them out. Their courses and lectures stay."""
    _set_active(email, False, data)


@user.command()
@click.argument("email")
@data_option
def enable(email: str, data: Path | None) -> None:
    """Let a disabled user sign in again."""
    _set_active(email, True, data)


@user.command()
@click.argument("email")
@data_option
def remove(email: str, data: Path | None) -> None:
    """Delete an account that has no kept lectures."""
    from app.campus.accounts import users
    from app.lectures import consent

    with _database(data) as db:
        account = _find(db, email)
        for course_id in consent.course_ids_of(db, account.id):
            if any(
                each.is_kept or not each.ended_at for each in consent.lectures_by(db, account.id, course_id)
            ):
                raise AudimaxError(
                    f"{account.email} has kept or running lectures. The staff pages can delete them too."
                )
        users.delete_user(db, account)


def _database(data: Path | None, creating: bool = False) -> "Database":
    from app.core.settings import load_settings
    from app.operations.data_folder import note_if_new, open_database, require_data

    folder = load_settings(data=data).data
    (note_if_new if creating else require_data)(folder)
    return open_database(folder)


def _set_active(email: str, active: bool, data: Path | None) -> None:
    from app.campus.accounts import users

    with _database(data) as db:
        users.set_active(db, _find(db, email), active)


def _find(db: "Database", email: str) -> "User":
    from app.campus.accounts import users

    if account := users.user_by_email(db, email):
        return account
    raise AudimaxError(f"There is no account for {email}.")


def _read_password() -> str:
    from app.campus.accounts import users

    if sys.stdin.isatty():
        return users.hash_password(
            click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        )
    return users.hash_password(sys.stdin.readline().rstrip("\r\n"))


def _print_link(db: "Database", account: "User") -> None:
    from app.campus.accounts import users
    from app.core.settings import load_settings

    click.echo(f"{account.email} can choose a password here, once, within {users.LINK_DAYS} days:", err=True)
    click.echo(load_settings().address + users.password_link(db, account, time.time()))
