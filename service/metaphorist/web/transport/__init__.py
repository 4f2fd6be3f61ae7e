"""Connections, bodies and limits: what stands between a client and a route."""
