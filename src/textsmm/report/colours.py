"""The colours of figures and maps. All are middle tones, which show on a light page and on a dark one."""

BLUE, ORANGE, GREY, INK = "#2f74cf", "#e8822a", "#7d8794", "#1d2530"
#: For whatever has no colour of its own.
OTHER = "#9aa3af"
COLOURS = (
    *(BLUE, ORANGE, "#35a26b", "#dc4c5c", "#9268d0", "#1fa9bd", "#d868b8", "#a7a82a", "#a9714b", "#5cc9b0"),
    *("#5a5fd0", "#e6b432", "#b03e86", "#7cc46a", "#f0908a", "#12867f", "#bb9fe8", "#c2542a", "#7fb4f0"),
    "#6f8a2a",
)
