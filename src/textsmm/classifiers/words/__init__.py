"""The default classifier, `linear`: on the words themselves beside the vector.

`classifier` predicts from `terms` and `inputs`. `fitting` prepares what `training` gives to `svm`.
"""
