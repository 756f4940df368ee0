"""The languages on offer: fetched ahead, shown to staff, and asked for by students."""
