"""What a catalogue says of one work."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Record:
    """The catalogue entry of the work in one image. What the collection does not say is None.

    Attributes
    ----------
    file : str
        The image's name in the collection.
    key : str
        The cell that identifies the work in the user's table, as written there. Without a table, the image's name.
    title : str or None
    painter : str or None
        The painter who is named, in the collection's one spelling. A copy after Rembrandt has Rembrandt here.
    qualifier : str or None
        Such as "Workshop of" or "?". A work that has one is not learned as the painter's.
    attribution : str or None
        The painter's cell as written, after the qualifier if that has a column of its own.
    date : str or None
        As written.
    years : tuple of int or None
        The first and last year that the date allows.
    medium : str or None
    accession : str or None
        The accession or inventory number.
    doubt : str or None
        Why the attribution is no label: "qualified", "anonymous", "several painters" or "rows disagree".
    """

    file: str
    key: str
    title: str | None = None
    painter: str | None = None
    qualifier: str | None = None
    attribution: str | None = None
    date: str | None = None
    years: tuple[int, int] | None = None
    medium: str | None = None
    accession: str | None = None
    doubt: str | None = None

    def summary(self) -> dict[str, str | None]:
        """How a result names the work."""
        return {"key": self.key, "caption": self.caption(), "attribution": self.attribution}

    def caption(self) -> str:
        """Name the work for a reader.

        Returns
        -------
        str
            Its painter, title, date and accession number, or the file name if it has neither title nor number.

        Examples
        --------
        >>> Record("a.jpg", "7", title="Haystacks", painter="Claude Monet", date="1891", accession="7").caption()
        'Claude Monet, Haystacks, 1891 (7)'
        """
        if not (self.title or self.accession):
            return self.file
        words = ", ".join(filter(None, (self.attribution if self.doubt else self.painter, self.title, self.date)))
        return f"{words} ({self.accession})" if words and self.accession else words or self.accession or self.file
