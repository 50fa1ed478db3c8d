"""The types that every section of a config is built from."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

# Names become file names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,79}$")]
# 100.0 is a whole number, but neither true nor "100" is.
WHOLE = BeforeValidator(lambda v: int(v) if isinstance(v, float) and v.is_integer() else v)
Count = Annotated[int, Field(ge=1, strict=True), WHOLE]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
