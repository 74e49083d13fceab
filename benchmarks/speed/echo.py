"""The ceiling: FastAPI checks a proposal and sends it back, with no model."""

from fastapi import FastAPI
from pydantic import BaseModel


class Proposal(BaseModel):
    id: str
    title: str | None
    keywords: list[str] | None
    abstract: str | None


app = FastAPI()


@app.post("/infer")
async def echo(proposal: Proposal) -> Proposal:
    return proposal
