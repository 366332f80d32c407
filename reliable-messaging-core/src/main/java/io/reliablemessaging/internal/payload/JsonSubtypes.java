package io.reliablemessaging.internal.payload;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.io.OutputStream;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.exc.InvalidDefinitionException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.AnnotatedMember;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.jsontype.NamedType;
import tools.jackson.databind.jsontype.TypeIdResolver;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.bean.BeanSerializerBase;

/**
 * Keeps subtypes apart where Jackson alone would not: under a sealed type that has no annotations,
 * and where erasure hides a declared type, as in a list or a generic record. The application's own
 * annotations and modules come first.
 */
public final class JsonSubtypes extends NopAnnotationIntrospector {

  private static final long serialVersionUID = 1L;
  private static final String TYPE_FIELD = "@type";

  private final ObjectMapper original;
  private final Map<Class<?>, Boolean> bare = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Class<?>>> bareParents = new ConcurrentHashMap<>();
  private final Map<Class<?>, Map<String, List<Class<?>>>> subtypes = new ConcurrentHashMap<>();

  /** The application's mapper, with these rules added. */
  public final ObjectMapper mapper;

  public JsonSubtypes(ObjectMapper original) {
    this.original = original;
    var module =
        new SimpleModule(JsonSubtypes.class.getName()) {
          @Override
          public void setupModule(SetupContext context) {
            context.appendAnnotationIntrospector(JsonSubtypes.this);
            context.addHandler(new TypeFieldProblems());
            context.addDeserializerModifier(new ExactNumbers());
          }
        };
    this.mapper = original.rebuild().addModule(module).build();
  }

  /** The JSON itself names the payload's type only if its simple name would not tell. */
  public void write(Object payload, OutputStream out) {
    Class<?> type = payload.getClass();
    for (Class<?> parent : bareParents(type)) {
      if (named(parent, type.getSimpleName()).size() > 1 || permittedSuperclass(type) != null) {
        mapper.writerFor(parent).writeValue(out, payload);
        return;
      }
    }
    mapper.writeValue(out, erased(payload));
  }

  /** Jackson writes the elements of an array or an Optional without their type ids. */
  private static @Nullable Object erased(Object value) {
    if (value instanceof Optional<?> optional) {
      return optional.map(JsonSubtypes::erased).orElse(null);
    }
    return value instanceof Object[] elements ? Arrays.asList(elements) : value;
  }

  /** The one permitted subtype that has this simple name, or else the declared type. */
  JavaType choose(JavaType declared, @Nullable String name) {
    Class<?> raw = declared.getRawClass();
    if (name != null) {
      refuseSibling(raw, name);
    }
    if (name == null
        || !raw.isSealed()
        || raw.isEnum()
        || (declared.isAbstract() && !isBare(raw))) {
      return declared;
    }
    List<Class<?>> named = named(raw, name);
    return named.size() == 1
        ? mapper.getTypeFactory().constructSpecializedType(declared, named.get(0))
        : declared;
  }

  /** Jackson would fill the wanted type from the fields of any other subtype of its sealed type. */
  private void refuseSibling(Class<?> wanted, String name) {
    for (Class<?> parent : bareParents(wanted)) {
      List<Class<?>> sent = named(parent, name);
      if (!sent.isEmpty()
          && sent.stream()
              .noneMatch(type -> type.isAssignableFrom(wanted) || wanted.isAssignableFrom(type))) {
        throw DatabindException.from(
            (JsonParser) null, "It is a " + name + ", not a " + wanted.getSimpleName());
      }
    }
  }

  /** The concrete subtypes that have this simple name or this value in the type field. */
  private List<Class<?>> named(Class<?> sealed, String name) {
    return subtypes.computeIfAbsent(sealed, JsonSubtypes::byName).getOrDefault(name, List.of());
  }

  private static Map<String, List<Class<?>>> byName(Class<?> sealed) {
    MultiValueMap<String, Class<?>> byName = new LinkedMultiValueMap<>();
    for (Class<?> type : concrete(sealed).distinct().toList()) {
      Stream.of(type.getSimpleName(), typeId(type))
          .distinct()
          .forEach(name -> byName.add(name, type));
    }
    return byName;
  }

  private static String typeId(Class<?> type) {
    return StringUtils.unqualify(type.getName());
  }

  /** For a subclass of a non-sealed class: that class, which is all that a reader can know. */
  private @Nullable Class<?> permittedSuperclass(Class<?> type) {
    for (Class<?> above = type;
        above != null && !Enum.class.isAssignableFrom(type);
        above = above.getSuperclass()) {
      for (Class<?> parent : bareParents(type)) {
        if (named(parent, above.getSimpleName()).contains(above)) {
          return above == type ? null : above;
        }
      }
    }
    return null;
  }

  private static Stream<Class<?>> concrete(Class<?> type) {
    Stream<Class<?>> below =
        type.isSealed() && !type.isEnum()
            ? Stream.of(type.getPermittedSubclasses()).flatMap(JsonSubtypes::concrete)
            : Stream.empty();
    return Modifier.isAbstract(type.getModifiers()) && !type.isEnum()
        ? below
        : Stream.concat(Stream.of(type), below);
  }

  /**
   * A bare type is sealed and abstract, and no annotation or module tells the application's mapper
   * how to read it. Only such types get the type field.
   */
  private boolean isBare(Class<?> type) {
    return type.isSealed()
        && Modifier.isAbstract(type.getModifiers())
        && !type.getName().startsWith("java.")
        && bare.computeIfAbsent(type, this::hasNoCreator);
  }

  private boolean hasNoCreator(Class<?> type) {
    try {
      original.readValue("{}", type);
      return false;
    } catch (RuntimeException e) {
      return e instanceof InvalidDefinitionException undefined
          && undefined.getType() != null
          && undefined.getType().hasRawClass(type);
    }
  }

  private List<Class<?>> bareParents(Class<?> type) {
    return bareParents.computeIfAbsent(type, child -> parents(child).filter(this::isBare).toList());
  }

  private static Stream<Class<?>> parents(Class<?> type) {
    return Stream.<Class<?>>concat(
            Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .flatMap(parent -> Stream.concat(Stream.of(parent), parents(parent)));
  }

  @Override
  public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(
      MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedClass && isBare(annotated.getRawType())
        ? JsonTypeInfo.Value.construct(
            JsonTypeInfo.Id.NAME, JsonTypeInfo.As.PROPERTY, TYPE_FIELD, null, false, null)
        : null;
  }

  @Override
  public @Nullable List<NamedType> findSubtypes(MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedClass && isBare(annotated.getRawType())
        ? concrete(annotated.getRawType()).map(NamedType::new).toList()
        : null;
  }

  @Override
  public @Nullable String findTypeName(MapperConfig<?> config, AnnotatedClass annotated) {
    Class<?> permitted = permittedSuperclass(annotated.getRawType());
    return permitted == null ? null : typeId(permitted);
  }

  @Override
  public @Nullable Object findSerializer(MapperConfig<?> config, Annotated annotated) {
    return annotated instanceof AnnotatedMember
            && annotated.getRawType() == Object.class
            && isPlain(annotated)
        ? new ByOwnClass()
        : null;
  }

  @Override
  public @Nullable Object findContentSerializer(MapperConfig<?> config, Annotated annotated) {
    JavaType content = annotated.getType() == null ? null : annotated.getType().getContentType();
    return content != null && content.isJavaLangObject() && isPlain(annotated)
        ? new ByOwnClass()
        : null;
  }

  /** These annotations configure the serializer that Jackson would have chosen. */
  private static boolean isPlain(Annotated annotated) {
    return !annotated.hasAnnotation(JsonFormat.class)
        && !annotated.hasAnnotation(JsonUnwrapped.class)
        && !annotated.hasAnnotation(JsonIgnoreProperties.class);
  }

  /** Writes a value that is declared as Object with the type id that its own class calls for. */
  private final class ByOwnClass extends ValueSerializer<Object> {

    @Override
    public void serialize(Object given, JsonGenerator out, SerializationContext context) {
      Object value = erased(given);
      if (value == null) {
        context.defaultSerializeNullValue(out);
        return;
      }
      Class<?> type = value.getClass();
      ValueSerializer<Object> typed = context.findTypedValueSerializer(type, true);
      List<Class<?>> parents = bareParents(type);
      if (typed instanceof BeanSerializerBase && !parents.isEmpty()) {
        typed.serializeWithType(
            value, out, context, context.findTypeSerializer(context.constructType(parents.get(0))));
      } else {
        typed.serialize(value, out, context);
      }
    }

    @Override
    public void serializeWithType(
        Object value, JsonGenerator out, SerializationContext context, TypeSerializer ids) {
      context.findValueSerializer(value.getClass()).serializeWithType(value, out, context, ids);
    }

    @Override
    public boolean isEmpty(SerializationContext context, @Nullable Object value) {
      return value == null || context.findValueSerializer(value.getClass()).isEmpty(context, value);
    }
  }

  private final class TypeFieldProblems extends DeserializationProblemHandler {

    /**
     * In a list or a map, an enum constant or a {@code @JsonValue} is a plain value, which has no
     * room for the field. It becomes the one subtype that can read it, and an enum comes first.
     */
    @Override
    public @Nullable JavaType handleMissingTypeId(
        DeserializationContext context, JavaType base, TypeIdResolver ids, String problem) {
      JsonParser in = context.getParser();
      boolean text = in.hasToken(JsonToken.VALUE_STRING);
      if (!isBare(base.getRawClass()) || !(text || in.currentToken().isNumeric())) {
        return null;
      }
      Object value = text ? in.getString() : in.getNumberValueExact();
      List<Class<?>> readers =
          concrete(base.getRawClass()).distinct().filter(type -> holds(type, value)).toList();
      List<Class<?>> enums = readers.stream().filter(Class::isEnum).toList();
      List<Class<?>> chosen = enums.isEmpty() ? readers : enums;
      return chosen.size() == 1 ? context.constructType(chosen.get(0)) : null;
    }

    /** Writing it back rules out a coercion, such as of a number to an enum's ordinal. */
    private boolean holds(Class<?> type, Object value) {
      try {
        String json = original.writeValueAsString(value);
        return json.equals(original.writeValueAsString(original.readValue(json, type)));
      } catch (JacksonException e) {
        return false;
      }
    }

    /** A reader that declares the subtype itself only checks the field, however strict it is. */
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser in,
        ValueDeserializer<?> deserializer,
        Object bean,
        String name) {
      if (!TYPE_FIELD.equals(name)) {
        return false;
      }
      refuseSibling(
          bean instanceof Class<?> type ? type : bean.getClass(), in.getValueAsString(""));
      in.skipChildren();
      return true;
    }
  }
}
