"""A reader of books. This one takes a text whose chapters begin with a line such as "== Title"."""

from prosodyfe import Book, BookFile, Chapter, ProsodyError, Run


class MyStage:
    def recognises(self, file: BookFile) -> bool:
        return file.head(3) == b"== "

    def read(self, file: BookFile) -> Book:
        if not self.recognises(file):
            raise ProsodyError(f"{file.name} does not begin with '== '")
        chapters = []
        for part in f"\n{file.text}".split("\n== ")[1:]:
            title, *lines = part.split("\n")
            paragraphs = (Run(line, opens="paragraph") for line in lines if line.strip())
            chapters.append(Chapter(title, (Run(title, opens="chapter"), *paragraphs)))
        return Book(tuple(chapters))
