"""Data sets from OpenML, which scikit-learn downloads and caches."""

import re
import warnings
from dataclasses import replace
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from suffrage.data.dataset import Dataset
from suffrage.data.table import read_table
from suffrage.errors import UserError, naming

PREFIX = "openml:"


def is_openml(source: object) -> bool:
    return isinstance(source, str) and source.startswith(PREFIX)


def read_openml(source: str, target: str | None = None, **options: Any) -> Dataset:
    """Read `openml:ID`. It keeps that name, since OpenML has many data sets of one name."""
    with naming(source):
        if not re.fullmatch(r"[1-9][0-9]*", number := source.removeprefix(PREFIX)):
            raise UserError("an OpenML data set is named by its number, as in openml:61")
        found = _fetch(int(number))
        if target is None and len(found.target_names) != 1:
            raise UserError("OpenML names no single target for it; name one with --target, or `target` in a grid")
        data = read_table(found.frame, found.target_names[0] if target is None else target, **options)
    return replace(data, name=source)


def _fetch(number: int) -> Any:
    from sklearn.datasets import fetch_openml  # late, since it is slow to import

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error occurred|Invalid cache")
            # With recent pandas, the default parser fails on categories that are numbers, as in {1, 2, 3}.
            return fetch_openml(data_id=number, as_frame=True, parser="liac-arff", n_retries=1)
    except HTTPError as error:
        raise UserError(f"OpenML answered with status {error.code}; check the number, or try again later") from None
    except (PermissionError, NotADirectoryError) as error:
        raise UserError(f"cannot use the cache ({error}); name another folder in SCIKIT_LEARN_DATA") from None
    except (OSError, HTTPException):
        raise UserError("OpenML cannot be reached, and it is not in the cache; check the network") from None
    except ValueError as error:
        raise UserError(f"scikit-learn cannot fetch it: {' '.join(str(error).split())}") from None
