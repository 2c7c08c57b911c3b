"""Classifiers of documents' vectors and words. They know arrays, not files, and predict with NumPy alone."""

from textsmm.classifiers.base import Classifier, Features
from textsmm.classifiers.gaussian import Gaussian
from textsmm.classifiers.linear import SVM, Logistic, NaiveBayes
from textsmm.classifiers.own import Own
from textsmm.classifiers.uncertain import UncertainGaussian
from textsmm.classifiers.words.classifier import WordsAndVector

__all__ = ["CLASSIFIERS", "Classifier", "Features"]

CLASSIFIERS: dict[str, type[Classifier]] = {
    classifier.name: classifier
    for classifier in (WordsAndVector, Gaussian, UncertainGaussian, NaiveBayes, Logistic, SVM, Own)
}
