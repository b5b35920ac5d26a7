"""For the tests of your own packages."""
