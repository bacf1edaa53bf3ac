"""Style sheets, scripts and pictures, installed as `webapp.static`."""
