package io.reliablemessaging.internal.payload;

import java.math.BigDecimal;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.jdk.NumberDeserializers.NumberDeserializer;

/** Reads a fraction declared as Object or Number as a BigDecimal if a Double would lose digits. */
final class ExactNumbers extends ValueDeserializerModifier {

  private static final long serialVersionUID = 1L;

  @Override
  public ValueDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription.Supplier type, ValueDeserializer<?> chosen) {
    return chosen.getClass() == NumberDeserializer.class ? new Exact() : chosen;
  }

  private static final class Exact extends NumberDeserializer {

    @Override
    public Object deserialize(JsonParser in, DeserializationContext context) {
      if (!in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
          || in.isNaN()
          || context.isEnabled(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)) {
        return super.deserialize(in, context);
      }
      double rough = in.getDoubleValue();
      BigDecimal exact = in.getDecimalValue();
      if (Double.isFinite(rough) && BigDecimal.valueOf(rough).compareTo(exact) == 0) {
        return rough;
      }
      return exact;
    }
  }
}
