"""One module a model family: where its checkpoint keeps what CTranslate2 needs."""
