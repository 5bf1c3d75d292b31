"""The names that POSIX gives to characters, as in the regex `[[.newline.]]`."""

# The characters of ASCII other than the letters, in order; `/` separates synonyms.
_NAMES = """
    NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab
    FF/form-feed CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC
    IS4/FS IS3/GS IS2/RS IS1/US space exclamation-mark quotation-mark number-sign dollar-sign
    percent-sign ampersand apostrophe left-parenthesis right-parenthesis asterisk plus-sign comma
    hyphen/hyphen-minus period/full-stop slash/solidus zero one two three four five six seven eight
    nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark commercial-at
    left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent
    underscore/low-line grave-accent left-brace/left-curly-bracket vertical-line
    right-brace/right-curly-bracket tilde DEL
"""
_CHARACTERS = [char for char in map(chr, range(128)) if not char.isalpha()]

BYTE_NAMES = {
    name: char
    for synonyms, char in zip(_NAMES.split(), _CHARACTERS, strict=True)
    for name in synonyms.split("/")
}
