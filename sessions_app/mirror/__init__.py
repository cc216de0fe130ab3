"""The mirror as the browser sees it: its websocket, and a person's input."""
