"""The one hook through which a value shows itself, so that drawing stays in `render`."""


class Displayed:
    __slots__ = ()

    def __str__(self) -> str:
        from isu.render.text import draw

        return draw(self)

    def _repr_html_(self) -> str:
        from isu.render import for_notebook

        return for_notebook(self)
