"""32-bit Arm, with Thumb."""

from mirkit.target import Architecture

_MARCHES = ("arm", "thumb", "armeb", "thumbeb")
_VERSIONS = (
    "v4 v4t v5 v5t v5e v5te v5tej v6 v6j v6k v6kz v6l v6m v6sm v6t2 v7 v7a v7l v7r v7m v7em v7s v7k"
    " v7ve v8 v8a v8l v8r v8m.base v8m.main v8.1m.main v8.1a v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a"
    " v8.8a v8.9a v9 v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a"
)

ARCHITECTURE = Architecture(
    "arm",
    "32-bit Arm, with Thumb",
    triples=(
        *_MARCHES,
        "xscale",
        *(march + version for march in _MARCHES for version in _VERSIONS.split()),
        *(
            f"{mode}{version}eb"
            for mode in _MARCHES[:2]
            for version in ("v6", "v7", "v7a", "v7m", "v7r", "v8")
        ),
    ),
    marches={name: name for name in _MARCHES},
    package=__name__,
)
