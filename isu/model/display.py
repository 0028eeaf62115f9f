"""The one hook through which a value prints itself, so that drawing stays in `render`."""


class Displayed:
    __slots__ = ()

    def __str__(self) -> str:
        from isu.render.text import draw

        return draw(self)
