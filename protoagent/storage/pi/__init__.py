"""Conversations as pi's session files: JSON lines, whose entries form a tree."""

VERSION = 3
