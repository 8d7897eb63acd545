package io.tilefold.spark.internal;

import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.collection.Seq;

/** Methods of a declarative aggregate, as Scala 2.12 spells them. See {@link SparkVersions}. */
interface Scala212Aggregate extends Scala212Expression {
  Seq<AttributeReference> aggBufferAttributes();

  Seq<Expression> initialValues();

  Seq<Expression> updateExpressions();

  Seq<Expression> mergeExpressions();
}
