from prosodyfe.paths import *  # noqa
