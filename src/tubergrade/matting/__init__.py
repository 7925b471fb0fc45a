"""Closed-form matting: a tuber's outline from its box, scribbles or a trimap."""
