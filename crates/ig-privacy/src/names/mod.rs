//! People's names, without a model.
