"""The T-SQL language: tokens, syntax trees and parsers."""
