from prosodyfe.chapter import say_file  # noqa
