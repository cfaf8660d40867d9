"""Tests of workspace barriers: random workcells, hostile trials and an independent judge."""
