"""The Quagent text protocol: its messages, a server and a client."""
