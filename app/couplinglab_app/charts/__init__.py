"""Plots described once, and drawn by Bokeh on the page or by HoloViews anywhere else."""
